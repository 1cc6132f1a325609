#let data = json(bytes(sys.inputs.sheet))
#let ink = rgb("#12263a")
#let muted = rgb("#566576")
#let alarm = rgb("#c23b3b")

#set document(title: data.title + ": " + data.name)
#set page(
  paper: "us-letter",
  margin: 2cm,
  header: align(center, text(9pt, alarm, weight: "bold", data.mark)),
  footer: context text(8.5pt, muted)[#data.caution #h(1fr) #counter(page).display("1 of 1", both: true)],
)
#set text(10.5pt, ink)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading: set text(12pt)
#show regex("\S{30}"): word => word + sym.zws

#let rows(headings, cells, words) = {
  set text(if headings.len() > 7 { 7.5pt } else { 9pt })
  table(
    columns: (auto,) * headings.len(),
    align: (x, _) => if x < words { left } else { right },
    stroke: (_, y) => (bottom: if y == 0 { 0.7pt + ink } else { 0.3pt + luma(210) }),
    inset: (x: 6pt, y: 3pt),
    table.header(..headings.map(strong)),
    ..cells.flatten(),
  )
}
#let pairs(items) = text(9.5pt, grid(
  columns: (auto, 1fr, auto, 1fr), column-gutter: 1.2em, row-gutter: 0.7em,
  ..items.map(((name, value)) => (text(muted, name), value)).flatten(),
))
#let branch(node, answer) = {
  block(spacing: 0.55em, text(muted, answer) + if node.yes == none { strong(node.text) } else { node.text })
  if node.yes != none {
    block(spacing: 0.55em, stroke: (left: 0.5pt + luma(190)), inset: (left: 1em), {
      branch(node.yes, "Yes: ")
      branch(node.no, "No: ")
    })
  }
}

#text(10pt, muted, tracking: 1pt, upper("Calculation sheet · " + data.title))
#v(-0.7em)
#text(19pt, weight: "bold", data.name)
#line(length: 100%, stroke: 1pt + ink)
#pairs(data.about)

= Result
#strong(data.headline)
#for warning in data.warnings { par(text(alarm, warning)) }
#if data.figures.len() > 0 {
  grid(columns: (1fr,) * data.figures.len(), gutter: 0.8em, ..data.figures.map(each => [
    #text(9pt, muted, each.label) \ #text(14pt, weight: "bold", each.value) \ #text(8.5pt, muted, each.remark)
  ]))
}

#if data.inputs.len() > 0 [
  = Inputs
  #pairs(data.inputs)
]

#for (index, part) in data.blocks.enumerate() {
  heading(part.title)
  if part.kind == "plot" { image(str(index) + ".svg", width: 100%) }
  if part.kind == "table" { rows(part.headings, part.rows, part.words) }
  if part.kind == "tree" { text(9pt, branch(part.root, "")) }
  if part.note != "" { par(text(9pt, muted, part.note)) }
}

#if data.method.len() > 0 [
  = Method and checks
  #list(..data.method)
]

#if data.reviews.len() > 0 [
  = Review
  #rows(("Date", "Decision", "By", "Note"), data.reviews, 4)
]

#v(2.5em)
#block(breakable: false, grid(columns: (2fr, 1fr), gutter: 2em, ..("Checked by", "Date").map(label => {
  line(length: 100%, stroke: 0.5pt + muted)
  v(-0.6em)
  text(9pt, muted, label)
})))
