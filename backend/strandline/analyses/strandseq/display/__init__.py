"""Words, colours and shapes that the Strand-seq results share."""
