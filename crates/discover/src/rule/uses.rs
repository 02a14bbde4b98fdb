//! Where a rule would shorten the program.

use crate::harvest::Subject;
use crate::report::Place;
use crate::rule::Rule;
use crate::tools::Tools;

#[derive(Default)]
pub(crate) struct Uses {
    /// Instructions, in the harvested instance.
    pub saves: usize,
    pub weight: u64,
    pub places: Vec<Place>,
    /// Each is a subject, and a node of its graph.
    pub sites: Vec<(usize, usize)>,
}

impl Uses {
    /// A small function is compiled with the rule applied, since lowering may merge the pattern with what is around it.
    pub fn of(rule: &Rule, subjects: &[Subject], among: impl Iterator<Item = usize>, tools: &Tools) -> Self {
        let (shape, result) = rule.instance(&rule.examples[0]);
        let [old, new] = [&shape.expr, &result]
            .map(|it| tools.length(&shape.function(it), &tools.x86_64).map_or(0, |it| it.instructions));
        let mut uses = Uses { saves: old.saturating_sub(new), ..Uses::default() };
        for index in among.take_while(|_| !tools.is_late()) {
            let Subject { file, line, name, graph, small } = &subjects[index];
            let matches =
                Vec::from_iter((0..graph.nodes.len()).filter_map(|node| Some((node, rule.match_at(graph, node)?))));
            let is_shortened = |(function, target): &(_, _)| {
                let mut changed = Clone::clone(function);
                matches.iter().for_each(|(_, found)| rule.apply(found, graph, &mut changed));
                tools
                    .length(&changed, target)
                    .zip(tools.length(function, target))
                    .is_some_and(|(new, old)| new.is_shorter_than(old))
            };
            if !matches.is_empty() && small.as_ref().is_none_or(is_shortened) {
                uses.weight += matches.iter().map(|it| graph.nodes[it.0].weight * uses.saves as u64).sum::<u64>();
                uses.sites.extend(matches.iter().map(|it| (index, it.0)));
                uses.places.push(Place {
                    file: file.clone(),
                    line: *line,
                    function: name.clone(),
                    matches: matches.len(),
                });
            }
        }
        uses
    }
}
