//! What a file's name tells of its syntax. A name that is not listed tells nothing.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Text stands only in strings and comments.
    Code,
    /// It has a grammar, but text may stand unquoted, as in HTML or an INI file.
    Structured,
    Markdown,
    Prose,
    Unknown,
}

const SUFFIXES: [(Syntax, &str); 4] = [
    (
        Syntax::Code,
        "bash c cc cjs clj cljs cpp cs css cts cu cxx dart elm erl ex exs fish fs go gradle graphql groovy h hcl hh \
         hpp hs ipynb java jl js json json5 jsonc jsonl jsx kt kts less lua m mjs ml mm mts nim nix pl pm proto ps1 \
         py pyi r rb rs scala scss sh sol sql swift tf toml ts tsx zig zsh",
    ),
    (
        Syntax::Structured,
        "astro bat cfg cmake cmd conf csproj dockerfile dockerignore editorconfig env gemfile gitattributes \
         gitignore htm html ini jenkinsfile justfile makefile mk php plist properties rakefile sass svelte svg vim \
         vue xaml xhtml xml xsd xsl yaml yml",
    ),
    (Syntax::Markdown, "markdown md mdc mdown mdx mkd qmd rmd"),
    (Syntax::Prose, "adoc asciidoc org rdoc rst text textile txt wiki"),
];

pub struct Language {
    /// The last suffix in lower case, or the whole name where it has none, as `makefile`.
    pub suffix: String,
    pub has_suffix: bool,
    pub syntax: Syntax,
}

impl Language {
    pub fn of(path: &str) -> Self {
        let (before, suffix) = path.split_at(path.rfind(['/', '.']).map_or(0, |at| at + 1));
        let (has_suffix, suffix) = (before.ends_with('.'), suffix.to_lowercase());
        let listed = SUFFIXES.iter().find(|(_, suffixes)| is_among(suffixes, &suffix));
        Self { syntax: listed.map_or(Syntax::Unknown, |(syntax, _)| *syntax), suffix, has_suffix }
    }

    /// `suffixes` are separated by spaces.
    pub fn is_one_of(&self, suffixes: &str) -> bool {
        is_among(suffixes, &self.suffix)
    }

    pub fn has_grammar(&self) -> bool {
        matches!(self.syntax, Syntax::Code | Syntax::Structured)
    }

    pub fn is_prose(&self) -> bool {
        matches!(self.syntax, Syntax::Markdown | Syntax::Prose)
    }
}

/// Whether `word` is one of those in `list`, which are separated by spaces.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}
