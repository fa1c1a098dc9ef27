"""JavaScript and TypeScript: their lowering, their libraries, and the adapters of their frameworks."""
