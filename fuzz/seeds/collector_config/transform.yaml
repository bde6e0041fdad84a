transforms: [{ include: "^.*$$", match_type: regexp, action: update, operations: [{ action: add_label, new_label: a, new_value: b }] }]
