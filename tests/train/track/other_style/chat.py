import os

from .gpt import generate


def template(messages, tokenizer):
    ids = []
    for m in messages:
        ids.extend([1] + tokenizer.encode(f"{m['role']}\n{m['content']}") + [2])
        ids.extend(tokenizer.encode("\n"))
    return ids + [1] + tokenizer.encode("assistant\n")


def stream(ids, tokenizer):
    seen, shown, text = [], 0, ""
    for i in ids:
        seen.append(i)
        text = tokenizer.decode(seen)
        if text[-1] != "\ufffd":
            yield text[shown:]
            shown = len(text)
    if text[shown:]:
        yield text[shown:]


class TooLong(Exception):
    pass


class Chat:
    def __init__(self, model, tokenizer):
        self.model, self.tokenizer = model, tokenizer
        self.messages = [{"role": "system", "content": "You are an assistant."}]
        self.read, self.cache, self.chunk = [], model.empty_cache, 200
        self.context = 8192

    def next_logits(self, ids):
        self.read = list(os.path.commonprefix([self.read, ids[:-1]]))
        count = len(self.read)
        self.cache = [[x[..., :count, :] for x in past] for past in self.cache]
        while part := ids[len(self.read) :][: self.chunk]:
            logits, self.cache = self.model(part, self.cache)
            self.read += part
        return logits

    def reply(self, question, limit=500, temperature=0):
        def written(prompt):
            ids = generate(self.next_logits, prompt, temperature)
            for count, i in enumerate(ids):
                if i == 2 or count == limit:
                    break
                yield i

        asked = {"role": "user", "content": question}
        prompt = template(self.messages + [asked], self.tokenizer)
        if len(prompt) + limit > self.context:
            raise TooLong
        ids = written(prompt)
        self.messages += [asked, {"role": "assistant", "content": ""}]
        for piece in stream(ids, self.tokenizer):
            self.messages[-1]["content"] += piece
            yield piece
