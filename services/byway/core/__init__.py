"""The science, on frames and arrays. It knows no server, store, message or setting."""
