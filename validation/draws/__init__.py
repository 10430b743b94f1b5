"""Reading draws in the formats that samplers produce, and matching them to a case's parameters.

Every reader returns a `Run` whose `draws` are the source's own variables, loaded on access.
`loading.load_run` matches those to a model, and returns a `Run` of the model's parameters.
"""
