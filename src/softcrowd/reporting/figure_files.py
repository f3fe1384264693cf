"""A figure's two files."""

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from softcrowd.files import PathLike, atomic


def save(figure: Figure, png: PathLike, pdf: PathLike, dpi: int) -> None:
    canvas = FigureCanvasAgg(figure)
    figure.set_dpi(dpi)
    # With a layout engine, each file would lay the figure out again and draw it twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    with atomic(png) as partial:
        canvas.print_png(partial)
    with atomic(pdf) as partial, PdfPages(partial, metadata={"CreationDate": None}) as pages:
        pages.savefig(figure)
