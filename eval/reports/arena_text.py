from tindahan_env.eval.reports.kinds import summarize  # noqa: F401
from tindahan_env.eval.reports.text import summary_text as as_text  # noqa: F401
