from tests.scoring.engines import engines  # noqa: F401
