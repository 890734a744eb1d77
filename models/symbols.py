"""The four token ids that every vocabulary begins with."""

PAD = 0  # fills a short sentence up to the length of its batch
UNK = 1  # stands for a word that the vocabulary lacks
BOS = 2  # the decoder's first input
EOS = 3  # ends every source and every target
