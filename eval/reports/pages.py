"""Fill in the templates. Each page is one HTML file that needs nothing else and runs no script."""

import base64
import io
import warnings

import jinja2
from matplotlib.figure import Figure


def picture(figure: Figure, suffix: str = "png") -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # a name may have letters that the font lacks; the table shows it
        figure.savefig(file, format=suffix, dpi=160)
    return file.getvalue()


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tindahan_env.eval.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["data_url"] = lambda figure: f"data:image/png;base64,{base64.b64encode(picture(figure)).decode()}"


def page(template: str, title: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(title=title, **values)
