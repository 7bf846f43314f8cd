"""import-linter holds the layers; this holds the modules within them."""

from graphlib import TopologicalSorter

import grimp


def test_no_circle_of_imports_even_for_types():
    graph = grimp.build_graph("strandline", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 100
