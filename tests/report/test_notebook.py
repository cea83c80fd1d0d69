"""The quick looks, in a real Jupyter kernel."""

import nbclient
import nbformat

SETUP = """
import numpy as np, affinedrift_pin as ad
plant = ad.load("arm_2r")
motion = ad.simulate(plant, [0.3, 0.8], [0, 0], np.linspace(0, 0.5, 51), [20.0, 4.0])
"""
CELLS = [
    SETUP,
    "ad.show(motion, ghost=ad.ztcf(plant, motion, 0.2))",
    "ad.decompose(plant, motion.q, motion.v, motion.u).plot(motion.time);",
]


def test_a_view_and_a_plot_show_inline():
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source) for source in CELLS]
    )
    nbclient.NotebookClient(notebook, timeout=120).execute()
    page, plot = (cell.outputs[-1]["data"] for cell in notebook.cells[1:])
    assert (page["text/html"].startswith("<iframe"), "image/png" in plot) == (True, True)
