"""Several omics at once: python benchmarks/several_tables.py."""

import pandas as pd
from common import DATA, header, row

from markersift import read, run_study


def _tables(name, prefixes):
    """One of the plain tables, cut into its omics by their columns' prefixes, and the rest as a sample sheet."""
    table = pd.read_csv(DATA / f"tables/{name}.csv.gz", index_col=0)
    return [table.filter(regex=f"^{prefix}:") for prefix in prefixes], table.filter(regex="^[^:]*$")


def breast():
    tables, sheet = _tables("breast-tcga", ["mrna", "mirna", "protein"])
    test_tables, test_sheet = _tables("breast-tcga-test", ["mrna", "mirna"])
    validation = read(test_tables, samples=test_sheet, target="subtype")
    study = run_study(read(tables, samples=sheet, target="subtype"), validation=validation, repeats=1, n_jobs=1)
    calls = study.predictions.query("set == 'validation'")
    right = (calls["observed"] == calls["predicted"]).sum()
    features = len(study.validation.features)
    print(f"breast-tcga, tested without proteins: {right} of {len(calls)} right, with {features} features.")


def labor():
    tables, sheet = _tables("labor-multiomics", ["cytof", "protein"])
    header("labor-multiomics", ["tables", "R²", "all features", "panel's size"])
    for name, used in ("CyTOF", tables[:1]), ("proteins", tables[1:]), ("both", tables):
        study = run_study(read(used, samples=sheet, target="DOS", groups="Id"), repeats=3, n_jobs=1)
        row(name, study.score.value, study.all_features.value, len(study.selected))


if __name__ == "__main__":
    breast()
    labor()
