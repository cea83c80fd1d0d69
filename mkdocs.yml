site_name: affinedrift_pin
strict: true
use_directory_urls: false # so that the site opens straight from the disk
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from another host
exclude_docs: "*.py"
hooks: [docs/make_reference.py]
markdown_extensions: [tables, fenced_code]
validation:
  anchors: warn
plugins:
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            docstring_options: { warnings: false, returns_multiple_items: false, returns_named_value: false }
            extensions: [griffe_sphinx]
            filters: ["!^_"]
            heading_level: 2
            inherited_members: true
            members_order: source
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - Tutorials: [tutorials/robot.md, tutorials/capture.md, tutorials/walk.md, tutorials/golf.md]
  - Using it: [mechanics.md, formats.md, plant-file.md, motions.md, results.md, studies.md, what-if.md, python.md]
  - By subject: [robots.md, people.md, gait.md, muscles.md, contact.md, golf.md, captures.md, muscles-and-shafts.md]
  - Evidence: [validation.md, limits.md, benchmarks.md]
  - Reference: [calls.md, classes.md, commands.md, development.md]
