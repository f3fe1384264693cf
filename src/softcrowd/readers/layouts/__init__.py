"""Tables that bear no tool's signature, a module a layout."""
