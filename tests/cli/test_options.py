from phasetrack_service.cli.options import read_tokens


def test_no_word_of_a_comment_or_of_a_token_is_a_token(tmp_path):
    (tmp_path / "tokens").write_bytes(b"\xef\xbb\xbffirst\r\n# the writers\r\n\r\n two words \r\n")
    assert read_tokens(tmp_path / "tokens", "UNUSED") == ("first", "two words")
