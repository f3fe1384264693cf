"""The exports of annotation tools, a module a tool."""
