from ._definition import Published as Published
from ._fetching import locate as locate
