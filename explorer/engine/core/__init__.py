"""What a run is made of: the clock, the object store, the journal, and the API through which components meet."""
