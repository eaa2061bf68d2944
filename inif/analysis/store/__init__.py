"""Dense results in Arrow files, one row for each sample. Its public names are those of `inif.analysis`."""
