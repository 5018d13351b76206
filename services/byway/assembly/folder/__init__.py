"""A data folder as commands use it: an archive, and the core run on it. There are no workers.

- A write (`folder`) passes ingest's checks and is archived by ingest's own commit, before it is acknowledged.
- A read (`snapshot`) runs `core.batch.Batch` on the archive as it stood when the read began.
- Each step's tables are kept (`kept`) with a stamp of what they rest on, so later commands compute nothing.
  The write that outdates them deletes them in the same transaction.
- Calls reach the services' ordinary handlers (`answering`), so commands and deployments answer alike.

`byway serve` runs the real workers on the same file. Only one side's results are stored at a time, so that
neither has to erase a person from the other's: a command's first write drops the services' state, and `serve`
drops the kept results and rebuilds from the archive. The two share the archive and spot's `former` table.
"""
