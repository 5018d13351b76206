"""Tells a MongoDB that can never serve Byway from one that is only out of reach."""

import uuid

from pymongo import errors
from pymongo.database import Database

from byway.engine.store.documents import Document
from byway.errors import InvalidInput, Unavailable

_UNAUTHORIZED, _AUTHENTICATION_FAILED = 13, 18
_MAKE_A_SET = "Start it with --replSet and run rs.initiate(); one member is enough."


def check_server(database: Database[Document]) -> None:
    """Tries each kind of operation that Byway needs, and stores no document."""
    client = database.client
    try:
        # This comes before the login, since a set that is still being made has no users.
        if not client.is_primary:
            raise errors.NotPrimaryError
        if not (client.is_mongos or "setName" in client.admin.command("hello")):
            raise InvalidInput(f"MongoDB is a standalone server, which has no transactions. {_MAKE_A_SET}")
        meta, probe = database["meta"], {"_id": uuid.uuid4().hex}
        meta.create_index("_id")
        with client.start_session() as session, session.start_transaction():
            meta.replace_one(probe, probe, upsert=True, session=session)
            meta.find_one_and_delete(probe, session=session)
            session.abort_transaction()
    except errors.ServerSelectionTimeoutError as error:
        # The driver forgets for good a server that is not of the set that it was told to expect.
        if not client.topology_description.server_descriptions() or "replica set named" in str(error):
            raise InvalidInput(
                "MongoDB is a standalone server, or not of the replica set that BYWAY_MONGODB names. "
                f"Correct `replicaSet` there. If it is standalone: {_MAKE_A_SET}"
            ) from None
        raise
    except errors.OperationFailure as error:
        if error.code == _AUTHENTICATION_FAILED:
            raise InvalidInput(
                "MongoDB refused the user or password. Correct them, or `authSource`, in BYWAY_MONGODB."
            ) from None
        if error.code == _UNAUTHORIZED:
            raise InvalidInput(
                f"MongoDB denies the rights to the database {database.name}. "
                "Give BYWAY_MONGODB a user who has the role readWrite on it."
            ) from None
        raise


def out_of_reach(error: errors.PyMongoError) -> Unavailable:
    # A connection failure's own text is a dump of the topology.
    cause = (
        error.details.get("errmsg") if isinstance(error, errors.OperationFailure) and error.details else None
    )
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        cause = "its certificate is not trusted"
    elif isinstance(error, errors.NotPrimaryError) or "No primary" in str(error):
        cause = "its replica set has no primary"
    elif "operation cancelled" in str(error):
        cause = "it has stopped answering"
    return Unavailable(f"MongoDB is out of reach ({cause or type(error).__name__}). Try again.")
