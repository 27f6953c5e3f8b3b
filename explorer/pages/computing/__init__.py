"""What every page's computation shares: settings, data, caches and exported programs."""
