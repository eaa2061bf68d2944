"""Carries out the page's requests that change the document or the view."""

from functools import partial

from msgspec.structs import replace

from inif.base.model import counted
from inif.base.ranges import checked, intersect
from inif.editor.client_view import ClientView
from inif.editor.edits.model_runs import end_of_prompt
from inif.editor.edits.planning import plan
from inif.editor.edits.span_plans import other_settlers
from inif.editor.edits.subjects import EditSubject
from inif.editor.edits.tracking import plan_tracking
from inif.editor.protocol import requests, what_if
from inif.editor.protocol.fields import Place, Ticked
from inif.samples.links import ORIGIN


def carry_out(view: ClientView, command: requests.Command, request: str) -> str | None:
    """Returns a note for the user where the result may not be plain to see."""
    if isinstance(command, requests.Navigation):
        _navigate(view, command)
        return None
    view.check_writable()
    editor = view.editor
    if isinstance(command, what_if.WhatIfEdit):
        _what_if(view, command, request)
        return None
    match command:
        case requests.Undo() | requests.Redo():
            return editor.reverse(redo=command.kind == "redo", named=command.edit)
        case requests.Save():
            return view.save_button.press(command.answer, view.jobs)
        case requests.Discard():
            return f"Discarded {counted(editor.discard(), 'edit')}. Redo takes that back."
        case requests.KeepRestored():
            editor.unsaved.restored = 0
        case requests.SettleJournal():
            editor.settle_journal(command.name, command.action)
        case requests.ComputeLens() | requests.Track() | requests.Prompt():
            return _run_model(view, command, request)
        case _:
            return _edit(view, command, request)
    return None


def _navigate(view: ClientView, command: requests.Navigation) -> None:
    match command:
        case requests.Show():
            view.show(view.index.get(command.sample))
            view.select(intersect(checked(command.ranges, 2**53), [(0, view.length)]))
        case requests.Select():
            # A selection on tokens that Python has since replaced means nothing.
            if view.shown and command.target.stamp == view.shown.stamp:
                view.select(command.target.ranges, command.cursor)
        case requests.Color():
            view.color(command.key)
            if command.shared is not None:
                view.coloring.is_shared = command.shared
        case requests.Hide():
            view.hidden = list(command.names)
        case requests.Tick():
            view.search.ticks.set(command.ticks)
        case requests.Find():
            view.search.query = command.query
            view.search.update(view.entry)


def _edit(view: ClientView, command: requests.DirectEdit, request: str) -> str | None:
    heading, assignment = plan(command, view.index, partial(_subject, view), view.labeller)
    edit = view.editor.perform((replace(heading, by=view.by), assignment), request)
    if isinstance(command, requests.Settle) and (
        others := other_settlers(command, _subject(view, command.target), view.labeller)
    ):
        return f"{' and '.join(others)} settled that otherwise, so it stays open until you agree."
    if edit is None:
        return "Nothing needed changing."
    if command.kind == "delete_sample":
        return f"Deleted {edit.name}. Undo brings it back."
    is_bulk = isinstance(command, requests.TokenEdit) and isinstance(command.target, Ticked)
    return f"Done: {edit.description}" if is_bulk else None


def _subject(view: ClientView, target: requests.Target) -> EditSubject:
    if isinstance(target, Place):
        return EditSubject.of_selection(*view.locate(target))
    # A cell that is still running may have changed what the search finds.
    view.editor.refresh(held=True)
    return view.search.subject(target)


def _what_if(view: ClientView, command: what_if.WhatIfEdit, request: str) -> None:
    experiments = view.required_experiments()
    from inif.editor.what_if import plans

    match command:
        case what_if.AddIntervention():
            heading, assignment = plans.add(experiments, command, *view.locate(command.target))
        case what_if.AddBranch():
            heading, assignment = plans.branch_off(experiments, command, *view.locate(command.target))
        case what_if.SetPair():
            heading, assignment = plans.set_pair(experiments, command)
        case what_if.ColorByPatching():
            heading, assignment = plans.color(experiments, command)
        case _:
            heading, assignment = plans.adjust(experiments, command)
    view.editor.perform((replace(heading, by=view.by), assignment), request)
    if isinstance(command, what_if.ColorByPatching):
        view.color(f"{heading.name}({command.layer})")
    elif isinstance(command, what_if.AddBranch):
        [(added, _)] = assignment
        view.show(view.index.find(added))
        position = added.metadata[ORIGIN]["position"]
        view.select([(position, position + 1)])


def _run_model(view: ClientView, command: requests.ModelEdit, request: str) -> str | None:
    if (model := view.options.model) is None:
        raise ValueError("this explorer has no model; pass one as model=")
    if isinstance(command, requests.Track):
        sample, _ = view.locate(command.target)
        if view.shown and command.name in view.shown.grids.stored_lenses:
            raise ValueError(f"{command.name} is the store's, which never changes; compute it with track=")
        edit = view.editor.perform(plan_tracking(model, command, sample, view.index, view.jobs), request)
        return None if edit else "That word is tracked already."
    if isinstance(command, requests.ComputeLens):
        sample, ranges = view.locate(command.target)
        subject = EditSubject.of_selection(sample, ranges or [(0, sample.position_map().expanded_length)])
        edit = view.editor.perform(model.plan_lens(command, subject, view.index, view.jobs), request)
        return None if edit else "Those tokens have this lens already."
    heading, [(sample, changes)] = model.plan_prompt(command, view.index, view.jobs)
    view.editor.perform((heading, [(sample, changes)]), request)
    view.show(view.index.find(sample))
    view.select([end_of_prompt(sample)])
    return None
