//! Searching one tree on several threads.
//!
//! Each thread has its own copy of the rows. All carry out the splits at the top of the tree, but
//! each of those, and each subtree below them, is searched by whichever thread gets there first.
//! The grower then only has to replay what they found.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use boscage_cpu::Cancelled;
use boscage_sample::Rng;
use boscage_split::{Replay, Split};

use crate::search::{OpenNode, PathState, Search};

/// For each of some nodes, depth first, its split; or `None` for a leaf.
type Decisions<P> = Vec<Option<Split<P>>>;

/// What was found for a node at the top, with its state after the search; or for a whole subtree.
type Outcome<P> = Result<(Decisions<P>, PathState), Cancelled>;

/// An outcome that one thread makes, and that others may wait for.
type Shared<P> = Arc<OnceLock<Outcome<P>>>;

/// The branches that lead to a node. Sorted, they are in depth-first order.
type Path = Vec<usize>;

struct ParallelSearch<'a, S: Replay> {
    search: &'a Search<'a, S>,
    /// A node with more rows is at the top.
    subtree_rows: usize,
    outcomes: Mutex<BTreeMap<Path, Shared<S::Plan>>>,
}

/// The decision for every node of the tree, depth first.
pub(crate) fn search_in_parallel<S: Replay>(
    search: &Search<'_, S>,
    rng: &Rng,
) -> Result<impl Iterator<Item = Option<Split<S::Plan>>> + use<S>, Cancelled> {
    /// With more, the root and the replay take most of the time.
    const MOST_THREADS: usize = 8;
    const SUBTREES_PER_THREAD: usize = 8;
    let n_threads = search.growth.runner.n_threads().min(MOST_THREADS);
    let subtree_rows = search.growth.bag.rows().count() / (SUBTREES_PER_THREAD * n_threads);
    let shared = ParallelSearch { search, subtree_rows, outcomes: Mutex::default() };
    let done = search.growth.runner.map(0..n_threads, |_| shared.explore(rng.clone()));
    done.into_iter().collect::<Result<(), _>>()?;
    let outcomes = shared.outcomes.into_inner().unwrap_or_else(PoisonError::into_inner);
    let outcomes = outcomes.into_values().filter_map(|slot| Arc::into_inner(slot)?.into_inner());
    Ok(outcomes.collect::<Result<Vec<_>, _>>()?.into_iter().flat_map(|(decisions, _)| decisions))
}

impl<S: Replay> ParallelSearch<'_, S> {
    /// A tree that is still this large so far down is a chain, which threads cannot share.
    const TOP_DEPTH: u32 = 64;

    /// One thread's part.
    fn explore(&self, rng: Rng) -> Result<(), Cancelled> {
        let Search { splitter, growth, .. } = *self.search;
        let scratch = &mut S::Scratch::default();
        let mut unseen = VecDeque::from([(self.search.root(rng, scratch), Path::new())]);
        // Nodes that another thread is searching are put off while there is anything else to do.
        let mut put_off = VecDeque::new();
        while let (is_last_resort, Some((mut open, path))) =
            (unseen.is_empty(), unseen.pop_front().or_else(|| put_off.pop_front()))
        {
            growth.runner.check()?;
            let (slot, is_own) = self.claim(&path);
            if splitter.n_rows(&open.node) <= self.subtree_rows
                || open.state.depth == Self::TOP_DEPTH
            {
                if is_own {
                    slot.get_or_init(|| self.search_subtree(open, scratch));
                }
                continue;
            }
            if !is_own && !is_last_resort && slot.get().is_none() {
                put_off.push_back((open, path));
                continue;
            }
            let find = || {
                Ok((
                    vec![self.search.find(&mut open.node, &mut open.state, scratch)],
                    open.state.clone(),
                ))
            };
            let Ok((decisions, state)) = slot.get_or_init(find) else { continue };
            let Some(Split { plan, .. }) = &decisions[0] else { continue };
            let mut children = Vec::new();
            splitter.adopt(&mut open.node, plan, growth, scratch);
            splitter.apply(open.node, plan.clone(), growth, scratch, &mut children);
            for (branch, node) in children.into_iter().enumerate() {
                unseen.push_back((
                    OpenNode { node, state: state.child(branch) },
                    [&path[..], &[branch]].concat(),
                ));
            }
        }
        Ok(())
    }

    /// The place for a node's outcome, and whether this thread is the first to ask for it.
    fn claim(&self, path: &Path) -> (Shared<S::Plan>, bool) {
        let mut outcomes = self.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        let is_first = !outcomes.contains_key(path);
        (Arc::clone(outcomes.entry(path.clone()).or_default()), is_first)
    }

    fn search_subtree(
        &self,
        root: OpenNode<S::Node>,
        scratch: &mut S::Scratch,
    ) -> Outcome<S::Plan> {
        let Search { splitter, growth, .. } = *self.search;
        let (state, mut stack, mut children) = (root.state.clone(), vec![root], Vec::new());
        let (mut decisions, mut unchecked) = (Vec::new(), 0);
        while let Some(mut open) = stack.pop() {
            self.search.check(&open.node, &mut unchecked)?;
            let decision = self.search.find(&mut open.node, &mut open.state, scratch);
            if let Some(Split { plan, .. }) = &decision {
                splitter.apply(open.node, plan.clone(), growth, scratch, &mut children);
                let branches = children.drain(..).enumerate().rev();
                stack.extend(
                    branches
                        .map(|(branch, node)| OpenNode { node, state: open.state.child(branch) }),
                );
            }
            decisions.push(decision);
        }
        Ok((decisions, state))
    }
}
