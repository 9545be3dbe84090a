"""What the loopback judge answers about genes. Markers in the evidence decide its verdicts."""

YES, NO, UNSURE = 0.99, 0.01, 0.5
RELATIONS = ("opposite", "duplicate", "overlap")


class ScriptedJudge:
    def __init__(self):
        self.relations = []
        self.fixed = {"lasting": NO, "concluded": NO}

    def relate(self, one, other, relation):
        """Two rules that hold these words stand in this relation; "unsure" is one too."""
        self.relations.append((one, other, relation))

    def __call__(self, question, state):
        if question in self.fixed:
            answer = self.fixed[question]
            return answer(state) if callable(answer) else answer
        if question in RELATIONS:
            return self._relation(question, state["old"], state["new"])
        if question == "real_hit":
            return _marked(state["excerpt"], "real", "false")
        if question == "relevant":
            return NO if "elsewhere" in state["turn"] else YES
        if question == "followed":
            return _marked(state["turn"], "obeyed", "broke")
        return YES

    def _relation(self, question, old, new):
        if old == new:
            return YES if question == "duplicate" else NO
        for one, other, relation in self.relations:
            if (one in old and other in new) or (one in new and other in old):
                return UNSURE if relation == "unsure" else YES if relation == question else NO
        return NO


def _marked(text, yes, no):
    return YES if yes in text else NO if no in text else UNSURE
