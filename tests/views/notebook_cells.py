import nbformat

from jb.config import RESOURCE_DIRECTORY

NOTEBOOK_DIRECTORY = RESOURCE_DIRECTORY / "notebooks"


def read_code_cells(name):
    notebook = nbformat.read(NOTEBOOK_DIRECTORY / name, 4)
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]
