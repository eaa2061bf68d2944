"""A document as one HTML file. js/src/hosts/export/ reads what is written here."""
