//! Drops from a [`Program`] what nothing needs, and puts the rest in order.

use crate::program::{Callee, Id, Label, Node, Op, Program};

impl Program {
    /// The same program without unreachable blocks and unused nodes, slots and callees. A definition comes before its
    /// uses.
    pub fn pruned(&self) -> Program {
        self.pruned_with_params().0
    }

    /// Also says which parameters are left.
    fn pruned_with_params(&self) -> (Program, Vec<bool>) {
        let callees: Vec<_> = self.callees.iter().map(|callee| callee.program.pruned_with_params()).collect();
        let operands = |node: &Node| -> Vec<Id> {
            let is_needed = |index: usize| if let Op::Call(callee) = node.op { callees[callee].1[index] } else { true };
            node.args.iter().enumerate().filter(|&(index, _)| is_needed(index)).map(|(_, &arg)| arg).collect()
        };
        let order = self.reverse_postorder();
        let labels = positions(&order, self.blocks.len());
        let live = self.live_nodes(&labels, operands);
        let mut kept: Vec<Id> = (0..self.nodes.len()).filter(|&id| live[id]).collect();
        kept.sort_by_key(|&id| labels[self.nodes[id].block]);
        let ids = positions(&kept, self.nodes.len());
        let new_id = |id: Id| ids[id].expect("an operand is live");
        let new_label = |label: Label| labels[label].expect("a live node is reachable");

        let (mut slots, mut called) = (Vec::new(), Vec::new());
        let nodes = kept.iter().map(|&id| {
            let node = &self.nodes[id];
            let op = match node.op {
                Op::Slot { slot, offset } => Op::Slot { slot: intern(&mut slots, slot), offset },
                Op::Call(callee) => Op::Call(intern(&mut called, callee)),
                op => op,
            };
            let args = operands(node).into_iter().map(new_id).collect();
            Node { op, ty: node.ty, args, block: new_label(node.block) }
        });
        let blocks = order.iter().map(|&label| {
            let mut block = self.blocks[label].clone();
            for edge in block.exit.edges_mut() {
                edge.to = new_label(edge.to);
                edge.args.retain(|&(param, _)| live[param] && self.nodes[param].op == Op::BlockParam);
                edge.args.iter_mut().for_each(|(param, _)| *param = new_id(*param));
            }
            block.exit.rename(new_id);
            block
        });
        let callee = |index: usize| Callee { program: callees[index].0.clone(), ..self.callees[index] };
        let program = Program {
            nodes: nodes.collect(),
            blocks: blocks.collect(),
            returns: self.returns.clone(),
            slots: slots.into_iter().map(|slot| self.slots[slot]).collect(),
            callees: called.into_iter().map(callee).collect(),
            dynamic: self.dynamic,
        };
        (program, self.params().map(|id| live[id]).collect())
    }

    fn reverse_postorder(&self) -> Vec<Label> {
        fn visit(program: &Program, label: Label, seen: &mut [bool], order: &mut Vec<Label>) {
            if !std::mem::replace(&mut seen[label], true) {
                program.blocks[label].exit.edges().iter().rev().for_each(|edge| visit(program, edge.to, seen, order));
                order.push(label);
            }
        }
        let mut order = Vec::new();
        visit(self, 0, &mut vec![false; self.blocks.len()], &mut order);
        order.reverse();
        order
    }

    /// `labels` has a number for each reachable block.
    fn live_nodes(&self, labels: &[Option<Label>], operands: impl Fn(&Node) -> Vec<Id>) -> Vec<bool> {
        let exits = || self.blocks.iter().zip(labels).filter(|(_, label)| label.is_some()).map(|(it, _)| &it.exit);
        let is_root = |&id: &Id| self.nodes[id].is_effect() && labels[self.nodes[id].block].is_some();
        let mut pending: Vec<Id> = (0..self.nodes.len()).filter(is_root).collect();
        pending.extend(exits().flat_map(|exit| exit.operands()));
        let mut live = vec![false; self.nodes.len()];
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut live[id], true) {
                continue;
            }
            pending.extend(operands(&self.nodes[id]));
            if self.nodes[id].op == Op::BlockParam {
                let passed = exits().flat_map(|exit| exit.edges()).flat_map(|edge| &edge.args);
                pending.extend(passed.filter(|&&(param, _)| param == id).map(|&(_, arg)| arg));
            }
        }
        live
    }
}

/// Where each of `0..count` is in `order`.
fn positions(order: &[usize], count: usize) -> Vec<Option<usize>> {
    let mut positions = vec![None; count];
    order.iter().enumerate().for_each(|(position, &item)| positions[item] = Some(position));
    positions
}

fn intern(list: &mut Vec<usize>, item: usize) -> usize {
    list.iter().position(|&known| known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
