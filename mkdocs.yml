site_name: pysurvstat
theme:
  name: readthedocs
  highlightjs: false
extra_css: [site.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - Basics: [models.md, formulas.md, from-r.md, data.md, saving.md]
  - Inference: [kaplan-meier.md, cox.md, aft.md, time-varying.md, competing-risks.md]
  - Prediction: [mtlr.md, forest.md, coxnet.md, sir.md, selection.md, metrics.md, external-validation.md]
  - Manuscripts: [tables.md, figures.md, lymphoma.md]
  - Reference: [api.md, validation.md, accuracy.md, speed.md, architecture.md]
