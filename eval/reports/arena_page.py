from tindahan_env.eval.reports.kinds import as_html  # noqa: F401
