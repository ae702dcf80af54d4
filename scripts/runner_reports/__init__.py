"""Reports on a runner store. They read its public views, and start the binary for anything that writes."""
