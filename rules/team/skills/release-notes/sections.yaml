# YAML under skills/ belongs to its skill, and is not desired state.
sections: [Breaking changes, New, Fixed]
