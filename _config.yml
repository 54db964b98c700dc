title: Underwater acoustic target recognition
author: The uatrlib authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build]

# `uatr book` runs the chapters with papermill first.
execute:
  execute_notebooks: "off"

# The book's address. Set it with `uatr set-repository https://github.com/OWNER/NAME`.
repository:
  url: ""
  branch: main

launch_buttons:
  colab_url: https://colab.research.google.com
  binderhub_url: ""

html:
  use_repository_button: true

parse:
  myst_enable_extensions: [dollarmath]

sphinx:
  recursive_update: true
  config:
    # Jupyter Book's own list, less sphinx_thebe, whose script throws an error on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinx-mathjax-offline
    myst_heading_anchors: 2
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_theme_options:
      navbar_persistent: []
      use_download_button: false
