"""The composition root: puts services, a bus and a store together into a process."""
