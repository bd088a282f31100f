"""A seeded run of many changes under faults, judged against the sandbox's own ledger of writes.

The seed fixes what each story asks for and the order of the faults. Where a fault lands depends on timing.
"""
