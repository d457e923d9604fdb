"""The trained reader: a small encoder, fine-tuned on labelled notes. It needs the extra `local`."""
