_target_: sigtorch.models.matcher.Matcher
name: matcher
pattern_weight: ${matcher.pattern_weight}
style_weight: ${matcher.style_weight}
threshold: ${matcher.threshold}
remember_pairs: 1500000
