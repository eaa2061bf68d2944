"""The one matcher: columns in, ranges out."""
