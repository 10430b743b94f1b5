"""The names of the stored files that both `validation.output` writes and `validation.suite` reads."""

RESULT_FILE = "result.json"
MODELS_FILE = "models.npz"
