"""The works that a report may cite, by the words that cite them."""

REFERENCES = {
    "Benjamini and Hochberg 1995": (
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful approach to "
        "multiple testing. Journal of the Royal Statistical Society B 57, 289–300."
    ),
    "Breiman 2001": "Breiman L (2001). Random forests. Machine Learning 45, 5–32.",
    "Broadhurst et al. 2018": (
        "Broadhurst D et al. (2018). Guidelines and considerations for the use of system suitability and quality "
        "control samples in mass spectrometry assays applied in untargeted clinical metabolomic studies. "
        "Metabolomics 14, 72."
    ),
    "Cox 1972": (
        "Cox DR (1972). Regression models and life-tables. Journal of the Royal Statistical Society B 34, 187–220."
    ),
    "Dieterle et al. 2006": (
        "Dieterle F, Ross A, Schlotterbeck G, Senn H (2006). Probabilistic quotient normalization as robust method to "
        "account for dilution of complex biological mixtures. Analytical Chemistry 78, 4281–4290."
    ),
    "Firth 1993": "Firth D (1993). Bias reduction of maximum likelihood estimates. Biometrika 80, 27–38.",
    "Genovese et al. 2006": (
        "Genovese CR, Roeder K, Wasserman L (2006). False discovery control with p-value weighting. Biometrika 93, "
        "509–524."
    ),
    "McCullagh 1980": (
        "McCullagh P (1980). Regression models for ordinal data. Journal of the Royal Statistical Society B 42, "
        "109–142."
    ),
    "Nadeau and Bengio 2003": (
        "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning 52, 239–281."
    ),
    "Nogueira et al. 2018": (
        "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection algorithms. Journal of Machine "
        "Learning Research 18(174), 1–54."
    ),
    "Smyth 2004": (
        "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential expression in "
        "microarray experiments. Statistical Applications in Genetics and Molecular Biology 3, article 3."
    ),
    "Tibshirani 1996": (
        "Tibshirani R (1996). Regression shrinkage and selection via the lasso. Journal of the Royal Statistical "
        "Society B 58, 267–288."
    ),
    "Vickers and Elkin 2006": (
        "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating prediction models. "
        "Medical Decision Making 26, 565–574."
    ),
    "Wang et al. 2020": (
        "Wang G, Sarkar A, Carbonetto P, Stephens M (2020). A simple new approach to variable selection in regression, "
        "with application to genetic fine mapping. Journal of the Royal Statistical Society B 82, 1273–1300."
    ),
}


def cited_in(text: str) -> list[str]:
    """The references of the works that a text cites, in alphabetical order."""
    return [reference for citation, reference in REFERENCES.items() if citation in text]
