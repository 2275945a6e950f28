site_name: minitensor
site_dir: build/site
use_directory_urls: false # so that the pages open from disk
strict: true
validation:
  links:
    anchors: warn
    absolute_links: warn
    unrecognized_links: warn

# This adds the home page, the notebooks, the API reference and the navigation.
hooks: [tools/docs_site.py]

theme:
  name: mkdocs
  color_mode: auto
  user_color_mode_toggle: true
  highlightjs: false # it would come from the network; Pygments does the work instead

extra_css: [site.css]

markdown_extensions:
  - md_in_html
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [tools/docs_examples.py]
            docstring_style: null
            filters: ["!^_"]
            inherited_members: false
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
