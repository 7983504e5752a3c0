"""Tables and their companions -> one table: ranks, IDs, metadata and merging."""
