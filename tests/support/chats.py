"""A template and a conversation for the fixture byte_bpe, whose only marker is <|endoftext|>."""

TEMPLATE = """\
{% if tools %}{{ tools|tojson }}
{% endif %}
{% for message in messages %}
{{ message.role }}:
{% if message.role == 'assistant' %}
{% generation %}{{ greeting }}{{ message.content }}<|endoftext|>{% endgeneration %}
{% elif message.role == 'user' %}
{{ message.content }}<|endoftext|>{% else %}{{ raise_exception('Unknown role') }}{% endif %}

{% endfor %}
{% if add_generation_prompt %}assistant:
{% endif %}
"""
UNMARKED = TEMPLATE.replace("generation %}", "with %}")
TALK = [{"role": "user", "content": "Hi, wörld"}, {"role": "assistant", "content": "Hello"}]
