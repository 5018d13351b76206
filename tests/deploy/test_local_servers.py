import subprocess
import sys
import time
from pathlib import Path

import pytest
from pymongo import MongoClient

from deploy.local.process import Ports, Process, listening
from deploy.local.servers import Mongo

ROOT = Path(__file__).parents[2]
PARENT = """
import sys, time
from pathlib import Path
from deploy.local.process import Process, listening

port = int(sys.argv[1])
server = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "--directory", sys.argv[2], str(port)]
Process(server, Path(sys.argv[2], "child.log"), lambda: listening(port)).start()
print("started", flush=True)
time.sleep(600)
"""


@pytest.mark.timeout(60)
def test_a_child_dies_with_a_parent_that_was_killed(tmp_path):
    ports = Ports()
    port = ports.take()
    command = [sys.executable, "-c", PARENT, str(port), tmp_path]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == "started\n"
        assert listening(port)
        parent.kill()
    while listening(port):
        time.sleep(0.05)
    ports.release()


def test_a_child_that_fails_to_start_shows_its_log(tmp_path):
    child = Process([sys.executable, "-c", "exit('no such flag')"], tmp_path / "child.log", lambda: False)
    with pytest.raises(RuntimeError, match=r"(?s)exited with 1.*no such flag"):
        child.start()


def test_a_reserved_port_is_given_to_nobody_else_until_released():
    first, second = Ports(), Ports()
    port = first.take()
    assert not second.claim(port)
    first.release()
    assert second.claim(port)
    second.release()


def test_mongodb_keeps_its_data_for_the_next_run(tmp_path):
    with Mongo(tmp_path) as mongo, MongoClient(mongo.uri) as client:
        client.kept.things.insert_one({"_id": "one"})
    with Mongo(tmp_path) as mongo, MongoClient(mongo.uri) as client:
        assert client.kept.things.find_one() == {"_id": "one"}
