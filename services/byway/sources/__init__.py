"""Where records come from: files, the Flickr crawler and the simulator."""
