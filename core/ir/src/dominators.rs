//! Immediate dominators, by the simple form of Lengauer and Tarjan's algorithm.
//!
//! Iterating to a fixed point is shorter, but quadratic where a long chain of blocks all branch to one.

/// Nodes are numbered in the pre-order of a depth-first walk from node 0, in which each was reached from its entry in
/// `parents`. `sources` lists a node's predecessors.
pub(crate) fn immediate<I: Iterator<Item = usize>>(parents: &[usize], sources: impl Fn(usize) -> I) -> Vec<usize> {
    let mut forest = Forest::new(parents);
    let mut dominators = vec![0; parents.len()];
    for at in (1..parents.len()).rev() {
        let semi = sources(at).map(|from| if from <= at { from } else { forest.lowest_above(from, at).semi });
        let semi = semi.min().unwrap_or(0);
        let next_waiting = forest.nodes[semi].first_waiting.replace(at);
        let node = &mut forest.nodes[at];
        (node.semi, node.lowest, node.next_waiting) = (semi, Lowest { semi, node: at }, next_waiting);

        let parent = parents[at];
        let mut waiting = forest.nodes[parent].first_waiting.take();
        while let Some(node) = waiting {
            let lowest = forest.lowest_above(node, at - 1);
            dominators[node] = if lowest.semi < parent { lowest.node } else { parent };
            waiting = forest.nodes[node].next_waiting;
        }
    }
    for at in 1..parents.len() {
        if dominators[at] != forest.nodes[at].semi {
            dominators[at] = dominators[dominators[at]];
        }
    }
    dominators
}

/// The node with the lowest semi-dominator on some path.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Lowest {
    semi: usize,
    node: usize,
}

#[derive(Clone, Copy, Default)]
struct Node {
    semi: usize,
    ancestor: usize,
    /// From this node up to, but without, `ancestor`.
    lowest: Lowest,
    /// The list of nodes that have this one as their semi-dominator, and wait for their dominator.
    first_waiting: Option<usize>,
    next_waiting: Option<usize>,
}

/// The walk's tree, with its paths compressed as they are followed.
struct Forest {
    nodes: Vec<Node>,
    path: Vec<usize>,
}

impl Forest {
    fn new(parents: &[usize]) -> Self {
        Self { nodes: parents.iter().map(|&ancestor| Node { ancestor, ..Node::default() }).collect(), path: Vec::new() }
    }

    /// Among `start` and those of its ancestors that come after `limit`.
    fn lowest_above(&mut self, start: usize, limit: usize) -> Lowest {
        let mut top = start;
        while self.nodes[top].ancestor > limit {
            self.path.push(top);
            top = self.nodes[top].ancestor;
        }
        let Node { ancestor, mut lowest, .. } = self.nodes[top];
        while let Some(below) = self.path.pop() {
            let node = &mut self.nodes[below];
            lowest = lowest.min(node.lowest);
            (node.ancestor, node.lowest) = (ancestor, lowest);
        }
        lowest
    }
}

#[cfg(test)]
mod tests {
    /// Visits what can be reached without passing `avoided`, and lists each node with its parent's place.
    fn walk(edges: &[Vec<usize>], node: usize, parent: usize, avoided: usize, seen: &mut Vec<(usize, usize)>) {
        if node != avoided && seen.iter().all(|&(known, _)| known != node) {
            let place = seen.len();
            seen.push((node, parent));
            edges[node].iter().for_each(|&next| walk(edges, next, place, avoided, seen));
        }
    }

    #[test]
    fn random_graphs_agree_with_the_definition() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let count = random.usize(1..14);
            let edges: Vec<Vec<usize>> =
                (0..count).map(|_| (0..random.usize(1..4)).map(|_| random.usize(..count)).collect()).collect();
            let reached = |avoided| {
                let mut seen = Vec::new();
                walk(&edges, 0, 0, avoided, &mut seen);
                seen.into_iter().unzip::<_, _, Vec<_>, Vec<_>>()
            };
            let (order, parents) = &reached(usize::MAX);
            let edges = &edges;
            let sources = |at: usize| (0..order.len()).filter(move |&from| edges[order[from]].contains(&order[at]));
            for (at, found) in super::immediate(parents, sources).into_iter().enumerate().skip(1) {
                let nearest = (0..at).rfind(|&other| !reached(order[other]).0.contains(&order[at]));
                assert_eq!(Some(found), nearest, "{edges:?}");
            }
        }
    }
}
