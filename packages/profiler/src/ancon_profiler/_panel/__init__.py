"""The panel on F3. Only this folder needs the extra `panel`."""
