"""A study's result, which prints itself."""

from collections.abc import Iterator, Mapping
from typing import Any


class Result(Mapping[str, Any]):
    """The contents of `results.json`: `result["classifiers"]["qsn"]["reach"]`."""

    def __init__(self, results: dict[str, Any]) -> None:
        self.results = results

    def __getitem__(self, key: str) -> Any:
        return self.results[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __repr__(self) -> str:
        from hepsift.report.terminal import as_text

        return as_text(self.results)

    def _repr_html_(self) -> str:
        from hepsift.report.markup import for_notebook

        return for_notebook(self.results)
