"""Playing a study's runs on threads, processes or a cluster."""
