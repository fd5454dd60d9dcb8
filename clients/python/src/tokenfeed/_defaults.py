"""A plan's default values, which can be told from equal values that a user gave.

Only a default gives way to a setting of the tokenizer or the trainer.
"""


class Default:
    pass


class DefaultInt(int, Default):
    pass


class DefaultStr(str, Default):
    pass


class DefaultFields(tuple[str, ...], Default):
    pass
